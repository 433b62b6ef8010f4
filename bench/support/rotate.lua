local paths, count = {}, 0

function init(args)
  for path in io.lines(args[1]) do paths[#paths + 1] = path end
  count = os.time() * 100003
end

function request()
  count = count + 1
  local path = paths[count % #paths + 1]
  return wrk.format("GET", string.format("%s%sn=%.0f", path, path:find("?") and "&" or "?", count))
end
