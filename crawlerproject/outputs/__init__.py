"""What a crawl writes: WARCs, files, text, tables and the report. No Scrapy."""
