import { useQuery } from '@tanstack/react-query';
import { ArrowRight, CircleCheck, GraduationCap, RotateCcw } from 'lucide-react';
import { useEffect } from 'react';
import {
  type Command,
  type Feature,
  openPage,
  PageItem,
  queries,
  select,
  tablesChanged,
  useRoute,
} from '../../app/index.ts';
import { route } from '../../app/route.ts';
import { api } from '../../host/index.ts';
import { Button, confirm, EmptyState, Pending, toast } from '../../ui/index.ts';
import { forgetDocument } from '../notebook/documents.ts';
import { NotebookPage } from '../notebook/notebook-page.tsx';
import { restartSession } from '../notebook/runs.ts';
import { SaveStatus, SessionStatus, Toolbar } from '../notebook/toolbar.tsx';
import { isFinished, lessonsQuery } from './progress.ts';
import './lessons.css';

const useLessons = () => useQuery(lessonsQuery).data ?? [];

function Lessons() {
  return useLessons().map(({ name, title, exercises, passed }, i) => {
    const isDone = isFinished({ exercises, passed });
    const tick = (
      <CircleCheck className="toned" data-tone="success" role="img" aria-label="done" aria-hidden={false} />
    );
    return (
      <PageItem
        key={name}
        page="lesson"
        argument={name}
        mark={isDone ? tick : i + 1}
        detail={!isDone && passed.length > 0 && `${passed.length}/${exercises}`}
      >
        {title}
      </PageItem>
    );
  });
}

function LessonPage({ argument }: { argument: string }) {
  const { data: lessons, error } = useQuery(lessonsQuery);
  const first = argument === '' ? lessons?.[0]?.name : undefined;
  useEffect(() => {
    if (first) openPage('lesson', first, { replace: true });
  }, [first]);
  if (!lessons || first) return <Pending error={error} />;
  const at = lessons.findIndex(({ name }) => name === argument);
  const [lesson, next] = [lessons[at], lessons[at + 1]];
  if (!lesson)
    return (
      <EmptyState icon={GraduationCap} title="There is no such lesson">
        Choose one in the sidebar.
      </EmptyState>
    );
  const { exercises, passed } = lesson;
  return (
    <NotebookPage of={{ kind: 'lesson', name: argument }}>
      <div className="lesson-end row">
        <span className="grow muted">
          {exercises > 0 && `Exercises solved: ${passed.length} of ${exercises}`}
        </span>
        {next && (
          <Button
            variant={passed.length === exercises ? 'primary' : 'default'}
            onPress={() => openPage('lesson', next.name)}
          >
            Next: {next.title}
            <ArrowRight aria-hidden />
          </Button>
        )}
      </div>
    </NotebookPage>
  );
}

async function resetLesson(): Promise<void> {
  const name = route.get().argument;
  const drop = await api.lessons.leftovers({ name });
  const body = (
    <>
      <p>
        The lesson’s own text comes back and its ticks are cleared. Any edits of yours go to the workspace’s
        trash folder.
      </p>
      {drop.length > 0 && (
        <>
          <p>These are dropped for good:</p>
          <pre className="code-block">{drop.join('\n')}</pre>
        </>
      )}
    </>
  );
  if (!(await confirm({ title: 'Reset this lesson?', body, action: 'Reset the lesson' }))) return;
  const ref = { kind: 'lesson', name } as const;
  await restartSession();
  await forgetDocument(ref, () => api.lessons.reset({ name, drop }));
  select({});
  tablesChanged();
  await queries.invalidateQueries(lessonsQuery);
  toast('The lesson is as new.', { tone: 'success' });
}

function useTitle(argument: string): string {
  const lessons = useLessons();
  const at = lessons.findIndex(({ name }) => name === argument);
  return at < 0 ? '' : `${at + 1} · ${lessons[at]?.title}`;
}

function useCommands(): Command[] {
  const reset = { group: 'Notebook', title: 'Reset this lesson…', icon: RotateCcw, run: resetLesson };
  const open = useLessons().map(({ name, title }) => ({
    group: 'Lesson',
    title,
    icon: GraduationCap,
    run: () => openPage('lesson', name),
  }));
  return useRoute().page === 'lesson' ? [reset, ...open] : open;
}

export const feature: Feature = {
  sections: [{ id: 'lessons', title: 'Lessons', order: 10, View: Lessons }],
  pages: [
    {
      id: 'lesson',
      title: useTitle,
      View: LessonPage,
      Status: SaveStatus,
      Actions: () => (
        <Toolbar reset={resetLesson} resetHelp="Restore the lesson’s text and drop its tables" />
      ),
      Footnote: SessionStatus,
    },
  ],
  useCommands,
};
