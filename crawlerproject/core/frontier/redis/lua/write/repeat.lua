-- Queue a row once more: now if it is done, failed or declined, or else when its claim ends.
local digest, hops = ...
local row = load_row(digest)
if row and row.state == CLAIMED then
  command('HSET', prefix .. 'repeats', row.digest, hops)
elseif row and row.state >= DONE and row.state ~= EXCLUDED then
  if row.state ~= DONE then row.attempts, row.reason = 0, '' end
  row.hops, row.flags = hops, bit.bor(row.flags, REPEATED)
  set_state(row, QUEUED)
end
