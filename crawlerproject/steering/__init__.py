"""What a crawl is told to do, and how that decides on each URL. No Scrapy."""
