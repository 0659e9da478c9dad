-- Sends the requests of a file in turn. They are separated by NUL.
local requests, sent, run = {}, 0, nil

function init(args)
  run = args[2]
  for each in io.open(args[1], "rb"):read("*a"):gmatch("[^%z]+") do
    local before, after = each:match("^(.-)@+(.*)$")
    requests[#requests + 1] = { before or each, after }
  end
end

function request()
  sent = sent + 1
  local parts = requests[sent % #requests + 1]
  return parts[2] and string.format("%s%s%012d%s", parts[1], run, sent, parts[2]) or parts[1]
end

function done(summary, latency)
  local e = summary.errors
  local served = summary.requests - e.status
  io.write(string.format('{"served": %d, "refused": %d, "errors": %d, "rate": %f, ',
    served, e.status, e.connect + e.read + e.write + e.timeout, served / summary.duration * 1e6))
  io.write(string.format('"p50_ms": %f, "p99_ms": %f, "max_ms": %f}\n',
    latency:percentile(50) / 1000, latency:percentile(99) / 1000, latency.max / 1000))
end
