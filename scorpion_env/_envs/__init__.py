"""The single and batch environments, over one compiled step."""
