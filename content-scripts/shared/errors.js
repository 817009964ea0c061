// The error that an operation reports to the worker. Each script declares its own `ErrorKind`.

export class OperationError extends Error {
  /** @param {ErrorKind} kind @param {string} [detail] */
  constructor(kind, detail = '') {
    super(detail);
    this.kind = kind;
  }
}
