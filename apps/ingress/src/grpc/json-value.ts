/** `google.protobuf.Value`, with the field names that protobufjs gives it. */
export interface Value {
  nullValue?: unknown;
  /** NaN and the infinities are possible here, and are written to JSON as null. */
  numberValue?: number;
  stringValue?: string;
  boolValue?: boolean;
  structValue?: Struct;
  listValue?: { values?: Value[] };
}

export interface Struct {
  fields?: Record<string, Value>;
}

/** Clients refuse a message that holds half a surrogate pair. */
export const wellFormed = <Json>(json: Json): Json => fromValue(toValue(json)) as Json;

export const toStruct = (object: object): Struct => ({
  fields: Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toWellFormed(), toValue(value)])),
});

export function toValue(json: unknown): Value {
  if (typeof json === 'string') return { stringValue: json.toWellFormed() };
  if (typeof json === 'number') return { numberValue: json };
  if (typeof json === 'boolean') return { boolValue: json };
  if (Array.isArray(json)) return { listValue: { values: json.map(toValue) } };
  return json && typeof json === 'object' ? { structValue: toStruct(json) } : { nullValue: 0 };
}

export function fromValue({ structValue, listValue, stringValue, numberValue, boolValue }: Value): unknown {
  if (listValue) return (listValue.values ?? []).map(fromValue);
  if (!structValue) return stringValue ?? numberValue ?? boolValue ?? null;
  return Object.fromEntries(Object.entries(structValue.fields ?? {}).map(([key, value]) => [key, fromValue(value)]));
}
