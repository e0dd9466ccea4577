// Reads what packing.py writes.

const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The bytes of a gzipped buffer. */
export function gunzip(bytes) {
  // Not through a Blob, whose bytes make a trip to the browser's main process.
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

export async function unpack(bytes) {
  const buffer = await gunzip(bytes);
  const size = new DataView(buffer).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(buffer, 8, size));
  // Equal arrays become one object, so a figure can tell which columns did not change.
  const arrays = new Map();
  // JSON's own reviver would be called for every name in a table.
  const revive = (value) => {
    if (value.$array) {
      const { $array: type, offset, length } = value;
      const key = `${type} ${offset} ${length}`;
      if (!arrays.has(key)) arrays.set(key, new ARRAYS[type](buffer, 8 + size + offset, length));
      return arrays.get(key);
    }
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (value[key] && typeof value[key] === "object") value[key] = revive(value[key]);
    }
    return value;
  };
  return revive([JSON.parse(header)])[0];
}

/** A column's values; categorical ones stay as codes until they are needed. */
export function expand(column) {
  return column.$categories ? Array.from(column.codes, (code) => column.$categories[code]) : column;
}
