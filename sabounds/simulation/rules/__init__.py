"""The compiled update rules. `sabounds.simulation.lanes` describes what a rule receives."""
