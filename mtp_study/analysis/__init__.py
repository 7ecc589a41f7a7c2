"""Statistics, figures and the report, from data frames."""
