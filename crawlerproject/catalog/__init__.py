"""What was fetched: results and the link graph. No Scrapy."""
