export { type ErrorCode, WellkeptError } from "./errors.js";
export type { Memory } from "./memory.js";
export type { Message } from "./messages.js";
export type { components, operations, paths } from "./openapi.js";
export type { Page, Pages } from "./pages.js";
export type { CallOptions, ClientOptions, WriteOptions } from "./transport.js";
export type { Context, Entry, Hit, NewToken, Note, Outcome, Report, User, Version, Written } from "./types.js";
export { type Forgotten, type Space, Wellkept } from "./wellkept.js";
