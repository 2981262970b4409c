"""Files: problems, MDPs, tables and saved plans."""
