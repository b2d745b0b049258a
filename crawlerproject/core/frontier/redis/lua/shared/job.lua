-- The start of every script: the shard's own hash, and the time.
--
-- A script runs in one shard, whose keys all start with `prefix`. KEYS[2] never exists: while a slot is being
-- moved, a Cluster refuses a script that names a missing key, so none runs on half of a shard's keys.
--
-- Stored names that differ from the words in the code:
--   control, job.control_version   the configuration and its version; other shards only count its changes
--   nearer:FOLDER, nearer:claimed  rows that were reached by a shorter path after they were claimed
--   asleep                         snoozed hosts, by wake time
--   backlog                        hosts with unfinished rows, by queue length
--   occupants                      the current worker of each output folder
--   fed:WORKER, unfed              entries taken from the start URL feed, and those that a dead worker left
--   job.feeding                    how many entries those lists hold
--   job.open0, job.open1           queued or waiting pages, and files
--   job.heard_at                   the time of the latest write by any worker

local command, pack_values, unpack_values = redis.call, cmsgpack.pack, cmsgpack.unpack
local prefix = string.sub(KEYS[1], 1, -#'job' - 1)
local QUEUED, WAITING, CLAIMED, DONE, FAILED, EXCLUDED = 0, 1, 2, 3, 4, 5
local PAGES, FILES = 0, 1
local REPEATED = 8192 -- Flag.REPEATED
local STATE_COUNT = {[0] = 'state0', 'state1', 'state2', 'state3', 'state4', 'state5', 'state6'}
local OPEN_COUNT = {[PAGES] = 'open0', [FILES] = 'open1'}

-- The shard's numbers, 0 if never written, and what they were when the script began.
local job, stored, fields = {}, {}, command('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  local name, value = fields[i], tonumber(fields[i + 1])
  job[name], stored[name] = value, value
end
setmetatable(job, {__index = function(_, name)
  job[name] = 0
  return 0
end})

local format, created, worker, call, last_replied_call, lease, has_reconnected = unpack(unpack_values(ARGV[1]))
if job.format > format then return redis.error_reply('JOBFORMAT ' .. job.format) end
if created ~= 0 and created ~= job.created then return redis.error_reply('JOBGONE 0') end

local time = command('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function total(name) return tonumber(command('HGET', prefix .. 'totals', name) or 0) end
