"""The words for software, which mark a project."""

from keepsake.language.english import any_of

PROJECT_NOUN = any_of(
    """project app application repo repository codebase backend back-end frontend front-end api
    database db ci server service stack deadline release sprint team product pipeline cluster
    website staging production monorepo stand-?up library milestone launch"""
)
DEVELOPMENT_TOOL = any_of(
    """python typescript javascript java rust golang kotlin php react vue svelte angular django
    fastapi flask rails laravel postgres(?:ql)? mysql sqlite redis mongo(?:db)? dynamodb kafka
    supabase firebase docker kubernetes k8s aws azure gcp heroku vercel terraform git github gitlab
    jenkins jira pytest jest vitest webpack vite eslint npm pnpm node graphql"""
)
