"""The headless API that the app, the commands and the exports call."""
