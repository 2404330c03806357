"""From a survey's files to a study: mappings, their proposal, and the reader of every layout."""
