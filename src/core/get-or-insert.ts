/** Returns the map's value for a key, which `make` supplies the first time. With promises, callers share one request. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = map.get(key) ?? make()
  map.set(key, value)
  return value
}
