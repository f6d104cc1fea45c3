"""Looking after what is stored: editing, listing, the Markdown files, chats and tidying."""
