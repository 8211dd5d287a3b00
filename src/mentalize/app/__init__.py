"""The web page on which to draw a scenario and walk an agent through it."""
