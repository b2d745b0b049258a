-- Nothing is claimed or on its way in from the feed (KEYS[2], if any), and nothing allowed is queued.
local kind = KEYS[2] and redis.call('TYPE', KEYS[2]).ok
local feeding = kind and (job.feeding > 0 or kind == 'list' or kind == 'set' or kind == 'zset')
local open = job['open' .. FILES] + (pages_left() > 0 and job['open' .. PAGES] or 0)
return (not feeding and count(CLAIMED) + open == 0) and 1 or 0
