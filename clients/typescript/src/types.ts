// Short names for the generated types.

import type { components, operations } from "./openapi.js";

export type Schemas = components["schemas"];
export type Context = Schemas["Context"];
export type Entry = Schemas["Entry"];
export type Hit = Schemas["Hit"];
export type NewToken = Schemas["NewToken"];
export type Note = Schemas["Note"];
export type Outcome = Schemas["Outcome"];
export type Report = Schemas["Report"];
export type User = Schemas["User"];
export type Version = Schemas["Version"];
export type Written = Schemas["Written"];

export type Operation = keyof operations;

type Json<T> = T extends { content: { "application/json": infer Value } } ? Value : unknown;
// The generator types a parameter that is sent as JSON as the string that it becomes.
type Decoded<T> = { [Name in keyof T]: Name extends "metadata" ? Record<string, unknown> : T[Name] };
type Query<Id extends Operation> = Decoded<NonNullable<operations[Id]["parameters"]["query"]>>;
type Body<Id extends Operation> = operations[Id] extends { requestBody?: never }
  ? unknown
  : Json<NonNullable<operations[Id]["requestBody"]>>;

/** What an operation takes in its query or its body, less the names in `Without`. */
export type Arguments<Id extends Operation, Without extends string = never> = Omit<
  Query<Id> & Body<Id>,
  "space" | "user" | Without
>;

export type Reply<Id extends Operation> = Json<operations[Id]["responses"][200]>;
