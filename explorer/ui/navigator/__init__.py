"""The list on the left: Groups, Targets, Tests and Files."""
