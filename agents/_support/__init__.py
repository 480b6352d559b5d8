"""What knows nothing of agents: extras, statistics, tables, figures and progress."""
