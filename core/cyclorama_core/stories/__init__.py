"""Stories: programs of agents, kept in the scene as data, and what runs them."""
