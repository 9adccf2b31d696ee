"""The Redis store's steps in Lua, which makes each atomic and puts all on the server's one clock."""

_NOW = """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function whole(number) return string.format('%.0f', number) end
"""

# KEYS are an entry and perhaps its group: a set of keys, sorted by expiry, that lives as long as its last member.
_REGROUP = f"""{_NOW}
local function regroup()
  if not KEYS[2] then return end
  local left = redis.call('PTTL', KEYS[1])
  if left == -2 then redis.call('ZREM', KEYS[2], KEYS[1])
  else redis.call('ZADD', KEYS[2], left == -1 and 'inf' or whole(now + left), KEYS[1]) end
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', '(' .. whole(now))
  local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
  if last == 'inf' then redis.call('PERSIST', KEYS[2])
  elseif last then redis.call('PEXPIREAT', KEYS[2], whole(last + 1)) end
end
"""

# ARGV: the value, its milliseconds or '', and 'new' or 'any'.
SET = f"""{_REGROUP}
if ARGV[3] == 'new' and redis.call('EXISTS', KEYS[1]) == 1 then return 0 end
redis.call('SET', KEYS[1], ARGV[1])
if ARGV[2] ~= '' then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
regroup()
return 1
"""

# ARGV: the old value, and the new one if any.
REPLACE = f"""{_REGROUP}
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
if ARGV[2] then
  redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
else
  redis.call('DEL', KEYS[1])
  regroup()
end
return 1
"""

MEMBERS = """
local found = {}
for _, key in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
  local value = redis.call('GET', key)
  if value then table.insert(found, {key, value}) end
end
return found
"""

# KEYS: the log. ARGV[1]: the milliseconds for which it keeps a notice.
_LATEST = """
local latest = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
latest = latest and latest[1] or '0-0'
"""

# Each notice names the one before it, so that a reader can tell when some are gone.
ANNOUNCE = f"""{_NOW}{_LATEST}
redis.call('XADD', KEYS[1], 'MINID', whole(now - ARGV[1]), '*', 'after', latest, 'notice', ARGV[2])
redis.call('PEXPIRE', KEYS[1], 2 * ARGV[1])
"""

# ARGV[2..4]: the cursor's run and id, and the most notices. Gives the run, the latest id, and the notices if known.
# A cursor lasts for one run of the server, as notices sent while it was down are lost. An account may lack INFO.
NOTICES = f"""{_LATEST}
local info = redis.pcall('INFO', 'server')
local run = type(info) == 'string' and string.match(info, 'run_id:(%x%x%x%x%x%x%x%x)') or '0'
local left = redis.call('PTTL', KEYS[1])
if left >= 0 and left < tonumber(ARGV[1]) then redis.call('PEXPIRE', KEYS[1], 2 * ARGV[1]) end
if run ~= ARGV[2] then return {{run, latest}} end
local notices, before = {{}}, ARGV[3]
for _, entry in ipairs(redis.call('XRANGE', KEYS[1], '(' .. before, '+', 'COUNT', ARGV[4] - 1)) do
  if entry[2][2] ~= before then break end
  before = entry[1]
  table.insert(notices, entry[2][4])
end
return {{run, latest, before == latest and notices or nil}}
"""
