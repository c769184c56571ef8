"""What the rules that make tables, figures and the report import."""
