"""Sources that gather many people's posts or links on one subject."""
