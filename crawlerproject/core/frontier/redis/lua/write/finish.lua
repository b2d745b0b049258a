-- End claims as acknowledged. One that is no longer the caller's changes nothing.
local folder_name, acknowledgements = ...
local NO_NOTES = {}

-- Rows name the output folder that fetched them by a small number.
local folder = tonumber(command('HGET', prefix .. 'folders', folder_name))
if not folder then
  folder = command('HLEN', prefix .. 'folders') + 1
  command('HSET', prefix .. 'folders', folder_name, folder)
end
local has_repeats = command('EXISTS', prefix .. 'repeats') == 1
local has_shorter_paths = command('EXISTS', prefix .. 'nearer:claimed') == 1

local ended, digests, sums = load_claims(acknowledgements), {}, {}
for _, claim in ipairs(ended) do
  if claim and claim.digest then digests[#digests + 1] = claim.digest end
end
preload(rows, digests)
preload_buckets(digests)

for i, claim in ipairs(ended) do
  local _, state, reason, wait, priority, refunds_tries, totals, notes = unpack(acknowledgements[i])
  if claim and claim.digest then
    local row = detach_row(claim)
    save_claim(claim)
    local hops = has_repeats and command('HGET', prefix .. 'repeats', row.digest)
    if hops then
      command('HDEL', prefix .. 'repeats', row.digest)
      row.hops, row.flags = tonumber(hops), bit.bor(row.flags, REPEATED)
      if state == DONE or state == FAILED then state = QUEUED end
    end
    if state == WAITING then row.attempts = row.attempts + 1 end
    if refunds_tries then row.attempts = 0 end
    row.reason, row.folder, row.priority = reason, folder, priority or row.priority
    set_state(row, state, time_after(now, wait))
    if has_shorter_paths and command('SREM', prefix .. 'nearer:claimed', row.digest) == 1 and state == DONE then
      mark_shorter_path(row)
    end
    for name, amount in pairs(totals) do sums[name] = (sums[name] or 0) + amount end
    for _, note in ipairs(notes or NO_NOTES) do command('HSET', prefix .. 'notes', note[1], note[2]) end
  end
end
for name, amount in pairs(sums) do command('HINCRBY', prefix .. 'totals', name, integer(amount)) end
