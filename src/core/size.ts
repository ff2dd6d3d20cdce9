export const kilobyte = 1_024;
export const megabyte = 1_024 * kilobyte;

/** For a limit in a message: `64 KB`, `8 MB`. */
export function formatSize(bytes: number): string {
  return bytes < megabyte ? `${bytes / kilobyte} KB` : `${bytes / megabyte} MB`;
}
