"""What an answer means for the crawl. No Scrapy."""
