"""Who may see and do what: visibility, spaces, members, accounts, tokens and secrets."""
