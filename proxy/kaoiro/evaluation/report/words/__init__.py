"""What the HTML page says, in each of its languages.

words     the page's own text, by key: `en.toml` and `ja.toml`
message   English that another part of kaoiro wrote, such as a note about the input. The terminal
          and the JSON give it as it is, so `ja_messages.toml` translates it by its wording
"""
