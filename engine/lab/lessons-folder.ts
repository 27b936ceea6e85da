/** The build copies the folder to beside the bundles, where this finds it too. */
export const LESSONS_FOLDER = new URL('./lessons/', import.meta.url);
