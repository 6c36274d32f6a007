"""The parts of the `gibbs` model. docs/gibbs.md gives the method and its symbols."""
