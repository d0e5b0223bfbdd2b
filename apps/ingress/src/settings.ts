export const SETTINGS = Symbol('settings');

export interface IngressSettings {
  address: string;
  /** 0 picks a free port. */
  port: number;
  token: string;
  modelsFile: string;
  defaultModel: string | undefined;
  /** Where an upload lies until it is in the object store. */
  uploads: string;
}
