"""The time, memory and disk space that jobs take."""
