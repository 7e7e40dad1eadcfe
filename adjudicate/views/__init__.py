"""All wording. Each result becomes one document, which `render` then lays out."""
