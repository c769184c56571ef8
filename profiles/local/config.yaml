# This machine: one job a core, and on each GPU as many as fit, up to four.
cores: all
