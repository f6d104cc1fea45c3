// The build writes folders.js, once it knows the names of the content-hashed folders.

/** The folder of index.html. */
export const SITE: URL;
/** Keepsake's own Python. */
export const PACKAGE: URL;
/** Pyodide, its libraries, the wheels and the time zones. */
export const RUNTIME: URL;
/** onnxruntime-web, the tokenizer and the model. */
export const EMBEDDER: URL;
/** Tesseract and its language data. */
export const RECOGNISER: URL;
