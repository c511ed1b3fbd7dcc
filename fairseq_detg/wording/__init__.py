"""Parts of a sentence whose wording is fixed: glossary terms, numbers, addresses and names."""
