"""Parts of a sentence whose translation is fixed: glossary terms, numbers, addresses and names."""
