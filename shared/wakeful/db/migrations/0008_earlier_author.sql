-- A project that 0.1.0 registered keeps Wakeful as its author. Any other layer overrides this one.
UPDATE projects SET layers = jsonb_set(
    layers, '{remembered}',
    '{"author": "Wakeful <wakeful@localhost>"}' || coalesce(layers -> 'remembered', '{}'));
