# Three tables from one pass over the logs:
#   orcfan run --job examples/outputs.yaml -o out/fan examples/logs
schema: "@examples/events.schema"
mode: append

outputs:
  events:
    key: [dt=date(event_time), app]
  purchases:
    where: action = 'buy'
    key: month=month(event_time)
    columns: [event_time, user_id, amount]
    sort-by: user_id
  raw:
    format: text
    dir-style: bare
    key: app
