"""Why a segment was translated as it was."""
