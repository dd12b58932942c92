"""The page on the admin port. It works conversations through the desk's public routes."""
