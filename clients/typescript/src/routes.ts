// The routes that the client calls. The compiler holds each to the OpenAPI document.

import type { operations, paths } from "./openapi.js";
import type { Operation } from "./types.js";

export const PREFIX = "/api/v1";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

/** The method and path that the OpenAPI document has for an operation. */
type RouteOf<Id extends Operation> = {
  [Path in keyof paths]: {
    [Method in keyof paths[Path] & string]: Same<paths[Path][Method], operations[Id]> extends true
      ? Path extends `${typeof PREFIX}${infer Rest}`
        ? `${Uppercase<Method>} ${Rest}`
        : never
      : never;
  }[keyof paths[Path] & string];
}[keyof paths];

export const ROUTES = {
  context: "POST /context",
  delete: "DELETE /notes/{path}",
  edit: "PATCH /notes/{path}",
  export_page: "GET /export",
  forget_user: "DELETE /users",
  history: "GET /history/{path}",
  list_notes: "GET /notes",
  list_users: "GET /users",
  log: "POST /log",
  read: "GET /notes/{path}",
  remember: "POST /notes",
  search: "GET /search",
  undo: "POST /runs/{run}/undo",
  user_token: "POST /users/token",
  write: "PUT /notes/{path}",
} as const satisfies { [Id in Operation]?: RouteOf<Id> };
