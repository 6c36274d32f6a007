"""What every layer shares: ids, ratings, scales, records and errors."""
