"""A function for each verb, which the command of that name calls. Heavy imports sit inside it."""
