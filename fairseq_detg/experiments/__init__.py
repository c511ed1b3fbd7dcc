"""The papers' tables, reports and oracles."""
