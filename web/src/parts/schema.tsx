/** Form fields for a flat JSON Schema. The server turns the typed text into the schema's types. */
import { Field } from "./controls";

interface Property {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  oneOf?: { const: unknown; title?: string }[];
}

export interface Schema {
  properties?: Record<string, Property>;
  required?: string[];
}

const TYPES = { boolean: "checkbox", integer: "number", number: "number" } as const;
const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value ?? undefined));

export function SchemaFields({ schema }: { schema: Schema }) {
  return (
    <>
      {Object.entries(schema.properties ?? {}).map(([name, property]) => {
        const required = schema.required?.includes(name) && property.type !== "boolean";
        const choices =
          property.enum?.map(asText) ??
          property.oneOf?.map((each): [string, string] => [
            asText(each.const),
            each.title ?? asText(each.const),
          ]);
        return (
          <Field
            key={name}
            name={name}
            label={property.title ?? name}
            hint={property.description}
            type={TYPES[property.type as keyof typeof TYPES]}
            options={choices && (required ? choices : ["", ...choices])}
            initial={asText(property.default)}
            required={required}
          />
        );
      })}
    </>
  );
}

/** An empty field is left out, and a box that is not ticked is false. */
export function filled(schema: Schema, typed: Record<string, string>): Record<string, unknown> {
  const pairs = Object.entries(schema.properties ?? {}).map(([name, property]) => [
    name,
    property.type === "boolean" ? name in typed : typed[name],
  ]);
  return Object.fromEntries(pairs.filter(([, value]) => value !== ""));
}
