"""`kaoiro demo`: a scripted bot and scripted users, with the real proxy between them."""
