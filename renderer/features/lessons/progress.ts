import { api } from '../../host/index.ts';

/** The lessons in order, each with the exercises that have passed. */
export const lessonsQuery = { queryKey: ['lessons'], queryFn: () => api.lessons.list() };
